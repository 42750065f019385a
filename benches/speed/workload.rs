//! An app of any size: a chart of services, each with the ten objects that such a service usually has.

use crate::support::App;

const APPLICATION: &str = r#"apiVersion: app.k8s.io/v1beta1
kind: Application
metadata:
  name: {{ .Release.Name }}
  annotations:
    marketplace.cloud.google.com/deploy-info: '{"partner_id": "acme", "product_id": "demo"}'
spec:
  descriptor: {type: Demo, version: 1.0.0}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ .Release.Name }}}
  componentKinds:
  - {group: "", kind: ConfigMap}
  - {group: "", kind: Secret}
  - {group: "", kind: Service}
  - {group: "", kind: ServiceAccount}
  - {group: apps, kind: Deployment}
  - {group: policy, kind: PodDisruptionBudget}
  - {group: rbac.authorization.k8s.io, kind: Role}
  - {group: rbac.authorization.k8s.io, kind: RoleBinding}
"#;

const HELPERS: &str = r#"{{- define "labels" -}}
app.kubernetes.io/name: {{ .root.Release.Name }}
app.kubernetes.io/component: {{ .name }}
{{- end }}
{{- define "metadata" -}}
metadata:
  name: {{ .name }}{{ .suffix }}
  labels:
    {{- include "labels" . | nindent 4 }}
{{- end }}
"#;

const SERVICES: &str = r#"{{- range $index := until (int .Values.services) }}
{{- $name := printf "%s-%d" $.Release.Name $index }}
{{- $it := dict "root" $ "name" $name "suffix" "" }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "metadata" $it }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "metadata" $it }}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "metadata" $it }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace }}}
---
apiVersion: v1
kind: ConfigMap
{{ include "metadata" $it }}
data:
  settings.yaml: |
    {{- toYaml $.Values.settings | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
{{ include "metadata" (merge (dict "suffix" "-scripts") $it) }}
data:
  start.sh: exec serve --port 8080
---
apiVersion: v1
kind: Secret
{{ include "metadata" $it }}
data:
  token: {{ sha256sum $name | b64enc }}
---
apiVersion: v1
kind: Service
{{ include "metadata" $it }}
spec:
  selector:
    {{- include "labels" $it | nindent 4 }}
  ports:
  - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
{{ include "metadata" (merge (dict "suffix" "-peers") $it) }}
spec:
  clusterIP: None
  selector:
    {{- include "labels" $it | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "metadata" $it }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "labels" $it | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "metadata" $it }}
spec:
  replicas: 2
  selector:
    matchLabels:
      {{- include "labels" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "labels" $it | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      containers:
      - name: app
        image: {{ $.Values.image }}
        ports:
        - {name: http, containerPort: 8080}
        env:
        - name: TOKEN
          valueFrom:
            secretKeyRef: {name: {{ $name }}, key: token}
        readinessProbe:
          httpGet: {path: /ready, port: http}
        resources:
          requests: {cpu: 100m, memory: 64Mi}
        volumeMounts:
        - {name: settings, mountPath: /etc/app}
      volumes:
      - name: settings
        configMap: {name: {{ $name }}}
{{- end }}
"#;

/// An app of this many objects, and its Application. It is named `demo`, and its chart is `chart/demo`.
pub fn app(objects: usize) -> App {
    let values = format!(
        "services: {}\nimage: registry.example.com/acme/demo:1.0.0\nsettings: {{log: info, workers: 4}}\n",
        objects / 10
    );
    App::empty()
        .copy(&crate::support::root().join("tests/cases/common"), "")
        .write("chart/demo/Chart.yaml", "apiVersion: v2\nname: demo\nversion: 1.0.0\n")
        .write("chart/demo/values.yaml", values)
        .write("chart/demo/templates/application.yaml", APPLICATION)
        .write("chart/demo/templates/_helpers.tpl", HELPERS)
        .write("chart/demo/templates/services.yaml", SERVICES)
}
