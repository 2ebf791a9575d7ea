package model

// NotKeptPrefix begins the JSON string that stands in for a large value. No encoder
// escapes a bracket, so nothing from an API server begins this way.
const NotKeptPrefix = `"\u0028not kept`
