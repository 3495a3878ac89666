# alice gets her right in shop as the manual says. In bank she may look at pods, and no more.
{ apiVersion: v1, kind: Namespace, metadata: { name: shop } }
---
{ apiVersion: v1, kind: Namespace, metadata: { name: bank } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: outsider, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: perch-profiler }
subjects: [{ kind: User, name: outsider }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: look, namespace: bank }
rules: [{ apiGroups: [""], resources: [pods], verbs: [get, list] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: alice, namespace: bank }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: look }
subjects: [{ kind: User, name: alice }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  replicas: 2
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: app
          image: localhost/workload:test
          command: [stacks, split, "3600"]
          securityContext: { runAsUser: 1000 }
          # The emulated CPU is slow, and the kubelet needs most of it.
          resources: { requests: { cpu: 50m }, limits: { cpu: 200m } }
---
# Sees the node's processes, for the tests that look for leftovers.
apiVersion: v1
kind: Pod
metadata: { name: vault, namespace: bank }
spec:
  hostPID: true
  containers:
    - { name: app, image: localhost/workload:test, resources: { requests: { cpu: 100m } } }
