# kubectl apply -k deploy. docs/kubernetes.md explains each part.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - policy.yaml
  - rbac.yaml
  - daemonset.yaml
images:
  # What `make image` builds. Push it to your registry, and name that here.
  - name: perch
    newName: localhost/perch
    newTag: 0.1.0
