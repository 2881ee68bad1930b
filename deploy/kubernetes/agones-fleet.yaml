# One collided beside each game server of an Agones fleet (Kubernetes 1.29 or later).
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: game
spec:
  replicas: 2
  scheduling: Packed
  template:
    spec:
      container: game
      ports:
        - { name: game, portPolicy: Dynamic, containerPort: 7777, protocol: UDP }
      template:
        metadata:
          labels: { app: game }
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "7422"
        spec:
          # One user for both containers, because the sockets are private to their owner.
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: { type: RuntimeDefault }
          initContainers:
            - name: collided
              image: collided:1.0.0
              restartPolicy: Always # a sidecar: ready before the game starts, and stopped after it
              env:
                - { name: COLLIDED_HTTP, value: "0.0.0.0:7422" }
                - { name: COLLIDED_HTTP_PUBLIC, value: "1" } # the kubelet probes the pod's own address
                - { name: COLLIDED_THREADS, value: "2" }
              ports:
                - { name: metrics, containerPort: 7422 }
              startupProbe:
                httpGet: { path: /healthz, port: metrics }
                periodSeconds: 1
                failureThreshold: 60
              readinessProbe:
                httpGet: { path: /healthz, port: metrics }
              livenessProbe:
                httpGet: { path: /healthz, port: metrics }
                timeoutSeconds: 5
              resources:
                requests: { cpu: 250m, memory: 256Mi }
                limits: { cpu: "2", memory: 1Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: sockets, mountPath: /run/collided }
                - { name: worlds, mountPath: /var/lib/collided }
                - { name: scratch, mountPath: /tmp }
          containers:
            - name: game
              image: your-game:1.0.0
              env:
                - { name: COLLIDE_ENDPOINT, value: "ipc:///run/collided/requests" }
              resources:
                requests: { cpu: 500m, memory: 256Mi }
                limits: { memory: 1Gi }
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: sockets, mountPath: /run/collided }
          volumes:
            - name: sockets
              emptyDir: { medium: Memory, sizeLimit: 1Mi }
            - name: scratch
              emptyDir: { sizeLimit: 1Gi }
            # Outlives a restart of collided, but not the pod: export what you keep before Shutdown().
            - name: worlds
              emptyDir: { sizeLimit: 10Gi }
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: game
spec:
  fleetName: game
  policy:
    type: Buffer
    buffer: { bufferSize: 2, minReplicas: 2, maxReplicas: 100 }
