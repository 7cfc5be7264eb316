import { ERRORS, type ErrorCode, type ErrorFields } from "./generated/errors.js";

/** Why something was refused or failed. The wording of `message` may change; nothing else does. */
export class RosterError<Code extends ErrorCode = ErrorCode> extends Error {
  /** Its name in the error table, which is the same in every language. */
  readonly code: Code;
  /** Its details. {@link RosterError.is} gives them their type. */
  readonly fields: ErrorFields[Code];

  static {
    RosterError.prototype.name = "RosterError";
  }

  constructor(code: Code, message: string, fields: ErrorFields[Code], options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.fields = fields;
  }

  /** Whether `error` is a `RosterError` with this code. */
  static is<Code extends ErrorCode>(error: unknown, code: Code): error is RosterError<Code> {
    return error instanceof RosterError && error.code === code;
  }

  /** Its number in the error table. */
  get number(): number {
    return ERRORS[this.code].number;
  }

  /** Whether the same request may succeed later. */
  get retryable(): boolean {
    return ERRORS[this.code].retryable;
  }

  /** What etcd tells its client, or logs as it exits, in the same case. */
  get etcdText(): string | null {
    return ERRORS[this.code].etcdText;
  }

  /** Keeps the message, which `JSON.stringify` drops from other errors. */
  toJSON(): { code: Code; message: string; fields: ErrorFields[Code] } {
    return { code: this.code, message: this.message, fields: this.fields };
  }
}

export function invalidArgument(reason: string): RosterError {
  return new RosterError("InvalidArgument", `invalid argument: ${reason}`, { reason });
}

export function limitExceeded(what: string, limit: number): RosterError {
  return new RosterError("LimitExceeded", `more than ${limit} ${what}`, { what, limit });
}

export function internalError(reason: string, options?: ErrorOptions): RosterError {
  return new RosterError("Internal", `internal error: ${reason}`, { reason }, options);
}
