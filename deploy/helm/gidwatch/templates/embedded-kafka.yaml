{{- if not .Values.kafka.serverSecret }}
{{- include "gidwatch.loadCredentials" . }}
apiVersion: v1
kind: Secret
metadata: {{- include "gidwatch.metadata" (list . "server") | nindent 2 }}
data:
  {{- range $key, $value := .credentials }}
  {{ $key }}: {{ b64enc $value }}
  {{- end }}
---
# All that a node gets. This user can write node events and nothing else.
apiVersion: v1
kind: Secret
metadata: {{- include "gidwatch.metadata" (list . "watcher") | nindent 2 }}
data:
  client.properties: {{ include "gidwatch.watcherProperties" . | b64enc }}
---
apiVersion: v1
kind: Service
metadata: {{- include "gidwatch.metadata" (list . "server") | nindent 2 }}
spec:
  selector: {{- include "gidwatch.selector" (list . "server") | nindent 4 }}
  ports:
    - {name: kafka, port: 9094, targetPort: kafka}
{{- end }}
