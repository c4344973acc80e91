apiVersion: v2
name: gidwatch
description: A watchdog for RoCE GPU clusters
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
