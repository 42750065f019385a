apiVersion: app.k8s.io/v1beta1
kind: Application
metadata:
  name: {{ .Release.Name | quote }}
  annotations:
    marketplace.cloud.google.com/deploy-info: '{"partner_id": "acme", "product_id": "sample"}'
spec:
  descriptor:
    type: Sample
    version: {{ .Values.web.image.tag | quote }}
    description: A web server with a sidecar.
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ .Release.Name | quote }}
  componentKinds:
  - {group: "", kind: ConfigMap}
  - {group: "", kind: Secret}
  - {group: "", kind: Service}
  - {group: apps, kind: Deployment}
  - {group: networking.k8s.io, kind: Ingress}
  info:
  - name: Password of the user admin
    type: Reference
    valueFrom:
      type: SecretKeyRef
      secretKeyRef:
        name: {{ include "sample.webName" . }}
        key: password
