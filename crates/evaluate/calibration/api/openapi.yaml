openapi: 3.1.0
info: { title: Bookmarks, version: "1" }
paths:
  /bookmarks:
    get:
      responses:
        "200":
          description: All bookmarks
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Bookmark" } }
    post:
      responses:
        "201": { $ref: "#/components/responses/Bookmark" }
        4XX: { $ref: "#/components/responses/Refusal" }
  /bookmarks/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer } }
    get:
      responses:
        "200": { $ref: "#/components/responses/Bookmark" }
        4XX: { $ref: "#/components/responses/Refusal" }
    patch:
      responses:
        "200": { $ref: "#/components/responses/Bookmark" }
        4XX: { $ref: "#/components/responses/Refusal" }
    delete:
      responses:
        "204": { description: Deleted }
        4XX: { $ref: "#/components/responses/Refusal" }
components:
  schemas:
    Bookmark:
      type: object
      required: [id, title, url, read]
      properties: { id: { type: integer }, title: { type: string }, url: { type: string }, read: { type: boolean } }
  responses:
    Bookmark:
      description: One bookmark
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Bookmark" }
    Refusal:
      description: Why not
      content:
        application/json:
          schema: { type: object, required: [error], properties: { error: { type: string } } }
