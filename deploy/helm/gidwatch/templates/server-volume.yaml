{{- if le (int .Values.server.replicas) 1 }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "gidwatch.metadata" (list . "server") | nindent 2 }}
  annotations:
    # It holds the audit trail and any embedded broker's topics, so it outlives the release.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.server.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.server.storage.size | quote }}
{{- end }}
