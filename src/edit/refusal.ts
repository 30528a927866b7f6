/** An edit that cannot be made. `statusCode` is that of the reply: 400 is the request's fault, 409 the files' state. */
export class EditRefusal extends Error {
  readonly statusCode: 400 | 404 | 409 | 429;

  constructor(statusCode: EditRefusal['statusCode'], message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}
