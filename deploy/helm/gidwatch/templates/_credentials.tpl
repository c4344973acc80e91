{{/*
Sets .credentials to the watchers' password and the embedded broker's certificate and key: those that the release has,
or else new ones. Every template sees the same. The server's own password is not among them: it never leaves its volume.
*/}}
{{- define "gidwatch.loadCredentials" -}}
{{- if not (hasKey . "credentials") -}}
  {{- $credentials := dict -}}
  {{- with (lookup "v1" "Secret" .Release.Namespace (include "gidwatch.server" .)).data -}}
    {{- range $key, $value := . }}{{ $_ := set $credentials $key (b64dec $value) }}{{ end -}}
  {{- else -}}
    {{- /* Ed25519 is the one kind of key that Helm writes as PKCS #8. */ -}}
    {{- $pair := genSelfSignedCertWithKey "gidwatch" nil nil 36500 (genPrivateKey "ed25519") -}}
    {{- $credentials = dict "password" (randAlphaNum 40) "tls.crt" $pair.Cert "tls.key" $pair.Key -}}
  {{- end -}}
  {{- $_ := set . "credentials" $credentials -}}
{{- end -}}
{{- end -}}

{{/* Changes with the credentials, so that the pods are replaced when those are. */}}
{{- define "gidwatch.credentialsChecksum" -}}
{{- if not .Values.kafka.serverSecret -}}
{{- include "gidwatch.loadCredentials" . -}}
{{- toJson .credentials | sha256sum -}}
{{- end -}}
{{- end -}}

{{/* The one trusted certificate identifies the broker, at whatever address its pod has. */}}
{{- define "gidwatch.watcherProperties" -}}
bootstrap.servers={{ include "gidwatch.server" . }}.{{ .Release.Namespace }}.svc:9094
security.protocol=SASL_SSL
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="node" password="{{ trim .credentials.password }}";
ssl.truststore.type=PEM
ssl.truststore.certificates={{ get .credentials "tls.crt" | replace "\r" "" | replace "\n" "\\n" }}
ssl.endpoint.identification.algorithm=
{{ end -}}
