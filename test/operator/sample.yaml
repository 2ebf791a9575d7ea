# A Widget for trying the operator by hand. docs/operators.md shows how.
apiVersion: shop.example.com/v1
kind: Widget
metadata:
  name: sample
  namespace: default
spec:
  # A Go map with only a few keys often comes out in the same order, and --bug map-order would then pass.
  env:
    COLOR: blue
    CURRENCY: EUR
    FINISH: matte
    LANGUAGE: en
    LOG_LEVEL: info
    MATERIAL: steel
    REGION: west
    SHAPE: round
    SIZE: large
    TAX_MODE: gross
    THEME: light
    UNIT: metric
