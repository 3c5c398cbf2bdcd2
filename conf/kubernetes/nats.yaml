# The broker. It keeps nothing that the gateway cannot put back, so it needs no volume.
# docs/scaling.md has the commands that create the ConfigMap `nats` and the two Secrets.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nats
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: nats}
  template:
    metadata:
      labels: {app: nats}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
      containers:
        - name: nats
          image: nats:2.9
          args: [--config, /etc/nats/conf/nats.conf]
          env:
            - name: GATEWAY_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-users, key: GATEWAY_PASSWORD}
            - name: NODE_PASSWORD
              valueFrom:
                secretKeyRef: {name: nats-users, key: NODE_PASSWORD}
          ports:
            - {name: nats, containerPort: 4222}
          resources:
            requests: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: conf, mountPath: /etc/nats/conf}
            - {name: tls, mountPath: /etc/nats/tls}
            - {name: store, mountPath: /var/lib/nats}
      volumes:
        - name: conf
          configMap: {name: nats}
        - name: tls
          secret: {secretName: nats-tls}
        - name: store
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app: nats}
  ports:
    - {name: nats, port: 4222}
