{{- define "sample.webName" -}}
{{ .Release.Name | trunc 59 | trimSuffix "-" }}-web
{{- end }}

{{- define "sample.webLabels" -}}
app.kubernetes.io/name: {{ .Release.Name | quote }}
app.kubernetes.io/component: web
{{- end }}

{{/* With "sample.container", all that the `restricted` Pod Security level asks for. */}}
{{- define "sample.pod" -}}
automountServiceAccountToken: false
terminationGracePeriodSeconds: 2
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  {{- if ge (.Capabilities.KubeVersion.Minor | trimSuffix "+" | int) 19 }}
  seccompProfile:
    type: RuntimeDefault
  {{- end }}
{{- end }}

{{- define "sample.container" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
resources:
  requests: {cpu: 10m, memory: 16Mi}
  limits: {memory: 64Mi}
{{- end }}
