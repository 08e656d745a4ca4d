
id: vendor
type: rest_api
connection:
  base_url: https://vendor.example
  auth: {type: bearer}
endpoints: {prices: {path: /prices}}
