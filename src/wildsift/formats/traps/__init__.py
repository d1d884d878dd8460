"""The formats of camera-trap tools: their labels, results and deployments."""
