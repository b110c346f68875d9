// Numbers and times as text. Every time is in UTC, as in the commands and in the server's words.

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 3 });
export const percent = (share) =>
  share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

/** With a true minus sign, and none before what rounds to zero. */
export function fixed(value, digits, signDisplay = "negative") {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
  return value.toLocaleString("en", options).replace("-", "−");
}

export const signed = (value, digits) => fixed(value, digits, "exceptZero");

export function date(seconds) {
  const [, day, month, year] = new Date(seconds * 1000).toUTCString().split(" ");
  return `${Number(day)} ${month} ${year}`;
}

export const clock = (seconds, length = 5) =>
  `${new Date(seconds * 1000).toISOString().slice(11, 11 + length)} UTC`;
export const time = (seconds) => `${date(seconds)}, ${clock(seconds)}`;

export function age(hours) {
  if (hours < 1) return `${Math.round(hours * 60)} min`;
  return hours < 48 ? `${Math.round(hours)} h` : `${Math.round(hours / 24)} days`;
}
