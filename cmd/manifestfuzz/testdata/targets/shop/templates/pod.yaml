apiVersion: v1
kind: Pod
metadata:
  name: "shop-{{ .Release.Name }}"
  namespace: {{ .Release.Namespace }}
  labels:
    version: {{ .Values.image.tag }}
spec:
  enableServiceLinks: {{ .Values.debug | default true }}
  containers:
    - name: shop
      image: "shop:1"
