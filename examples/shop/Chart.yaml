apiVersion: v2
name: shop
description: A chart that passes helm lint, and has two faults.
version: 0.1.0
