apiVersion: v1
kind: Service
metadata:
  name: {{ include "sample.webName" . }}
spec:
  selector:
    {{- include "sample.webLabels" . | nindent 4 }}
  ports:
  - {name: http, port: 80, targetPort: http}
