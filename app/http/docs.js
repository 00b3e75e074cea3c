// Left to itself, Swagger UI shows a badge from an online validator.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#api", validatorUrl: null });
