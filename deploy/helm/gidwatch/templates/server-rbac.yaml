{{- $server := include "gidwatch.server" . }}
{{- $role := print $server "-" .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $server }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "gidwatch.labels" . | nindent 4 }}
    app.kubernetes.io/component: server
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{- include "gidwatch.labels" . | nindent 4 }}
rules:
  # To know the nodes, and to set and lift gidwatch's own taint.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  # For gidwatch's own node condition.
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  # To know what runs where.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # To end a pod within its disruption budget.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # To say what it did, where `kubectl describe` shows it.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To restart a Job by suspending and resuming it.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  labels: {{- include "gidwatch.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects:
  - kind: ServiceAccount
    name: {{ $server }}
    namespace: {{ .Release.Namespace | quote }}
