apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "sample.webName" . }}
spec:
  replicas: {{ .Values.web.replicas }}
  selector:
    matchLabels:
      {{- include "sample.webLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "sample.webLabels" . | nindent 8 }}
      annotations:
        # A new greeting or password restarts the pods.
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum | quote }}
    spec:
      {{- include "sample.pod" . | nindent 6 }}
      containers:
      - name: web
        image: "{{ .Values.web.image.repository }}:{{ .Values.web.image.tag }}"
        command: [httpd, -f, -v, -p, "8080", -h, /www, -c, /config/httpd.conf]
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /, port: http}
          periodSeconds: 2
        volumeMounts:
        - {name: pages, mountPath: /www/index.html, subPath: index.html, readOnly: true}
        - {name: status, mountPath: /www/status, readOnly: true}
        - {name: config, mountPath: /config, readOnly: true}
        {{- include "sample.container" . | nindent 8 }}
      - name: sidecar
        image: {{ .Values.sidecar.image | quote }}
        command:
        - sh
        - -c
        - |
          trap exit TERM
          while true; do
            echo "alive at $(date -u)" > /status/next && mv /status/next /status/index.html
            sleep 5 & wait
          done
        volumeMounts:
        - {name: status, mountPath: /status}
        {{- include "sample.container" . | nindent 8 }}
      volumes:
      - name: pages
        configMap:
          name: {{ include "sample.webName" . }}
      - name: config
        secret:
          secretName: {{ include "sample.webName" . }}
      - name: status
        emptyDir: {}
