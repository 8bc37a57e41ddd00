apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: {{ .Release.Namespace | quote }}
data:
  greeting: {{ .Values.greeting | quote }}
