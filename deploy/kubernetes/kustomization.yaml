# Replicas that share nothing:
#   kubectl create secret generic bitlathe-tokens --from-literal=tokens="$(openssl rand -hex 32)"
#   kubectl create secret tls bitlathe-tls --cert=server.crt --key=server.key
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - services.yaml
  - scaling.yaml
images:
  - name: bitlathe
    newName: bitlathe  # Where you pushed the image.
