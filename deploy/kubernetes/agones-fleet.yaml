# One collided and its relay beside each game server of an Agones fleet (Kubernetes 1.29 or later).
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
        spec:
          # For the game to stop, and then the relay to drain.
          terminationGracePeriodSeconds: 120
          # One user for all containers, because the sockets are private to their owner.
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: { type: RuntimeDefault }
          initContainers:
            - name: collided
              image: collided:2.0.0
              restartPolicy: Always # a sidecar: ready before the game starts, and stopped after it
              env:
                - { name: COLLIDED_HTTP, value: "0.0.0.0:7422" }
                - { name: COLLIDED_HTTP_PUBLIC, value: "1" } # the kubelet probes the pod's own address
                - { name: COLLIDED_THREADS, value: "2" }
                - { name: COLLIDED_MAX_DATA_BYTES, value: 6G } # finished matches go, once delivered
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
                requests: { cpu: 250m, memory: 256Mi, ephemeral-storage: 10Gi }
                limits: { cpu: "2", memory: 1Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: sockets, mountPath: /run/collided }
                - { name: worlds, mountPath: /var/lib/collided }
                - { name: no-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true }
            # Sidecars stop last first, so this drains while the daemon still answers.
            - name: relay
              image: collided:2.0.0
              restartPolicy: Always
              command: [collidectl, relay, --drain-seconds, "80"]
              envFrom:
                - secretRef: { name: collided-relay } # COLLIDE_ARCHIVE, COLLIDE_NATS and rclone's keys
              env:
                - { name: TMPDIR, value: /srv/scratch }
                - { name: HOME, value: /srv/scratch }
              resources:
                requests: { cpu: 100m, memory: 128Mi }
                limits: { memory: 1Gi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: sockets, mountPath: /run/collided }
                - { name: worlds, mountPath: /var/lib/collided } # for `collidectl fetch`
                - { name: scratch, mountPath: /srv/scratch }
                - { name: no-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true }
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
              emptyDir: {} # with a sizeLimit, one large match would get the pod evicted
            # Outlives a restart of collided, but not the pod. The relay's archive does.
            - name: worlds
              emptyDir: {}
            # Agones needs the pod's API token, and hides it only from the game. This covers it.
            - name: no-token
              emptyDir: {}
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
