# A Widget for trying the operator by hand. docs/operators.md shows how.
apiVersion: shop.example.com/v1
kind: Widget
metadata:
  name: sample
  namespace: default
spec:
  env:
    COLOR: blue
    SIZE: large
