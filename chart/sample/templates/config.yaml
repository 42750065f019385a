apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sample.webName" . }}
data:
  index.html: {{ .Values.web.greeting | html | quote }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "sample.webName" . }}
data:
  password: {{ .Values.web.password | b64enc | quote }}
  httpd.conf: {{ printf "/status:admin:%s\n" .Values.web.password | b64enc | quote }}
