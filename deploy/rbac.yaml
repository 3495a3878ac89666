# Whose pods a user may profile. Bind it in each namespace:
#   kubectl create rolebinding NAME -n NAMESPACE --clusterrole perch-profiler --user USER
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: perch-profiler
rules:
  # The API server has no such subresource. Only policy.yaml asks about it.
  - apiGroups: [""]
    resources: [pods/profile]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
---
# Who may reach the agents. Without policy.yaml, this would let them profile whole nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: perch-client
  namespace: perch-system
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get] # a WebSocket starts as a GET
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: perch-client
  namespace: perch-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: perch-client
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: perch-users
