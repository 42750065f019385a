{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "sample.webName" . }}
spec:
  defaultBackend:
    service:
      name: {{ include "sample.webName" . }}
      port:
        name: http
{{- end }}
