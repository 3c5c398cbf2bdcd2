# The executors. They run untrusted code and are privileged, so give them machines of their own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: proctor-node
spec:
  selector:
    matchLabels: {app: proctor-node}
  template:
    metadata:
      labels: {app: proctor-node}
    spec:
      automountServiceAccountToken: false
      # Longer than drain_seconds.
      terminationGracePeriodSeconds: 60
      containers:
        - name: node
          image: proctor
          # A container sees all of its machine's CPUs, whatever it asked for.
          args: [work, --set, cpus=$(CPUS)]
          env:
            - name: MY_POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: CPUS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          resources:
            requests: {cpu: "8", memory: 16Gi}
            limits: {memory: 16Gi}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: state, mountPath: /var/lib/proctor}
            - {name: conf, mountPath: /etc/proctor}
      volumes:
        - name: state
          emptyDir: {}
        - name: conf
          projected:
            sources:
              - configMap: {name: proctor}
              - secret:
                  name: nats-users
                  items: [{key: node, path: nats/credentials, mode: 0400}]
              - secret:
                  name: nats-tls
                  items: [{key: tls.crt, path: nats/ca.crt}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: proctor-node
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: proctor-node}
  minReplicas: 2
  maxReplicas: 32
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
