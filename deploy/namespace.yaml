apiVersion: v1
kind: Namespace
metadata:
  name: perch-system
  labels:
    # No lower level of Pod Security admits hostPID or a hostPath.
    pod-security.kubernetes.io/enforce: privileged
