apiVersion: v2
name: vaults
version: 0.1.0
