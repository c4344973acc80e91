{{/* What the release's objects are called, before their own suffix. It leaves room for the longest of those. */}}
{{- define "gidwatch.name" -}}
{{- ternary .Release.Name (print .Release.Name "-gidwatch") (contains "gidwatch" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end -}}

{{- define "gidwatch.server" -}}
{{ include "gidwatch.name" . }}-server
{{- end -}}

{{- define "gidwatch.labels" -}}
app.kubernetes.io/name: gidwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "gidwatch.watcher" -}}
{{ include "gidwatch.name" . }}-watcher
{{- end -}}
