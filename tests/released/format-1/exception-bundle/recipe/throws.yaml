fallback: sim
steps:
  - launch: server
  - trigger: fault:throw
