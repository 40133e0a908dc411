/** All that the kit's pieces for a back end say. */
export const words = {
  signIn: "Sign in",
  signUp: "Sign up",
  signOut: "Sign out",
  createAccount: "Create account",
  name: "Your name",
  email: "Email",
  password: "Password",
  passwordHint: "At least 8 characters",
  forgotPassword: "Forgot your password?",
  sendLink: "Send me a link",
  linkSent: "Check your email for a link.",
  changePassword: "Change password",
  newPassword: "New password",
  passwordChanged: "Your password is changed.",
  close: "Close",
  loading: "Loading…",
  retry: "Try again",
  wrongPassword: "The email or the password is wrong.",
  emailTaken: "There is an account with this email already.",
  tooManyTries: "Too many tries. Wait a few minutes.",
  offline: "There is no connection. Try again when you are online.",
  notAllowed: "You may not do that, or it is no longer there.",
  duplicate: "That exists already.",
  inUse: "Other records depend on that.",
  invalid: "That value is not accepted.",
  failed: "That did not work. Try again.",
};

/** Replaces the English words. Call it once, at the top level of App.tsx. */
export function translate(own: Partial<typeof words>): void {
  Object.assign(words, own);
}

const RAISED_BY_THE_APP = "P0001";

/** Each is tried on an error's code, name and message. */
const CAUSES: [RegExp, keyof typeof words][] = [
  [/^invalid_credentials /, "wrongPassword"],
  [/^email_not_confirmed /, "linkSent"],
  [/^(user_already_exists|email_exists) /, "emailTaken"],
  [/^over_\w+_rate_limit /, "tooManyTries"],
  [/^(42501|PGRST116|PGRST30\d) |row-level security/, "notAllowed"],
  [/^(23505|23P01) /, "duplicate"],
  [/^23503 /, "inUse"],
  [/^(2[23]\w{3}|weak_password|same_password|validation_failed|email_address_invalid) |StorageApiError.*(size|mime)/, "invalid"],
  [/Failed to fetch|NetworkError|Load failed/, "offline"],
];

/** What a person is told of an error. The text of a `raise exception` in the app's SQL is shown as it is. */
export function explain(error: unknown): string {
  const { code = "", name = "", message = "" }: { code?: string; name?: string; message?: string } = Object(error);
  if (code === RAISED_BY_THE_APP) return message;
  return words[CAUSES.find(([pattern]) => pattern.test(`${code} ${name} ${message}`))?.[1] ?? "failed"];
}
