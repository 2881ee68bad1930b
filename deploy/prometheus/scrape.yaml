# For prometheus.yml, in a cluster. It finds each collided sidecar, under the job name that
# alerts.yaml expects.
scrape_configs:
  - job_name: collided
    kubernetes_sd_configs:
      - role: pod
    relabel_configs:
      - action: keep
        source_labels:
          - __meta_kubernetes_pod_container_name
          - __meta_kubernetes_pod_container_port_name
          - __meta_kubernetes_pod_phase
        regex: collided;metrics;Running
      - { source_labels: [__meta_kubernetes_namespace], target_label: namespace }
      - { source_labels: [__meta_kubernetes_pod_name], target_label: pod }
