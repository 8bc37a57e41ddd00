apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
data:
  greeting: {{ .Values.greeting | quote }}
