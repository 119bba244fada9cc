# kubectl apply -k docker/kubernetes. docs/deploy.md lists what to set first.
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
