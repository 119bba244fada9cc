# Set the image, the queue and the source below. Bring your own NATS, and an ingress for TLS. Then:
#   kubectl create namespace epicore
#   kubectl -n epicore create secret generic epicore-tokens \
#       --from-literal EPICORE_TOKEN="$EPICORE_TOKEN" --from-literal EPICORE_UPLOAD_TOKEN="$EPICORE_UPLOAD_TOKEN"
#   kubectl apply -k docker/kubernetes
# The secret epicore-sources may hold AWS_*, AZURE_* and NATS_* variables. The agent mounts the node's /proc and /sys
# read-only, so the namespace must allow hostPath, and the agent takes only its regular samples.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: epicore
resources: [service.yaml, workers.yaml, agent.yaml]
images:
  - {name: epicore, newName: registry.example/epicore, newTag: 0.1.0}
configMapGenerator:
  - name: epicore
    literals:
      - EPICORE_SERVER=http://epicore:8080
      - EPICORE_QUEUE=nats://nats:4222
      - SOURCE=s3://cores/
# Every pod, and its one container, gets the same hardening.
patches:
  - target: {kind: Deployment|StatefulSet|DaemonSet}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: any}
      spec:
        template:
          spec:
            automountServiceAccountToken: false
            enableServiceLinks: false
            securityContext:
              runAsNonRoot: true
              runAsUser: 10001
              runAsGroup: 10001
              seccompProfile: {type: RuntimeDefault}
  - target: {kind: Deployment|StatefulSet|DaemonSet}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/securityContext
        value:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
