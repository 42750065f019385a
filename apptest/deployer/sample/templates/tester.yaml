{{- $service := include "sample.webName" . }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-tester
  annotations:
    marketplace.cloud.google.com/verification: test
spec:
  restartPolicy: Never
  {{- include "sample.pod" . | nindent 2 }}
  containers:
  - name: tester
    image: {{ .Values.tester.image | quote }}
    env:
    # Kubernetes gives each pod the address of every Service that is older, so this needs no DNS.
    - name: HOST
      value: $({{ $service | upper | replace "-" "_" }}_SERVICE_HOST)
    - name: GREETING
      valueFrom:
        configMapKeyRef: {name: {{ $service }}, key: index.html}
    - name: PASSWORD
      valueFrom:
        secretKeyRef: {name: {{ $service }}, key: password}
    command:
    - sh
    - -c
    - |
      fetch() { timeout 5 wget -q -O - "$@"; }
      front_page_greets() { [ "$(fetch "http://$HOST/")" = "$GREETING" ]; }
      status_needs_the_password() { fetch "http://$HOST/status/" 2>&1 | grep -q 401; }
      sidecar_writes_the_status() {
        login=$(printf 'admin:%s' "$PASSWORD" | base64 -w 0)
        fetch --header "Authorization: Basic $login" "http://$HOST/status/" | grep -q '^alive'
      }
      for check in front_page_greets status_needs_the_password sidecar_writes_the_status; do
        # A Service can lag a moment behind its pods.
        for attempt in 1 2 3 4 5; do
          $check && echo "ok: $check" && continue 2
          sleep 1
        done
        echo "FAILED: $check"
        exit 1
      done
    {{- include "sample.container" . | nindent 4 }}
