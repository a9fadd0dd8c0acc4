// Reads what is typed into a field. A reader gives `value`, perhaps with a `remark` that says how it
// read the text, or else a `fault`. Text with two meanings is a fault, whatever the browser's language.

const HAS_DECIMAL_COMMA = (0.5).toLocaleString(navigator.language).includes(",");

// The text's value with this decimal mark, if its digits are grouped as thousands or lakhs are.
function numberWith(mark, text) {
  const group = mark === "." ? "[, '’]" : "[. '’]";
  const whole = `\\d+|[1-9]\\d{0,2}(?<gap>${group})\\d{3}(\\k<gap>\\d{3})*|[1-9]\\d?(,\\d\\d)+,\\d{3}`;
  if (!new RegExp(`^[+-]?((${whole})([${mark}]\\d*)?|[${mark}]\\d+)(e[+-]?\\d+)?$`, "i").test(text)) return NaN;
  return Number(text.replace(new RegExp(group, "g"), "").replace(",", "."));
}

function readNumber(typed) {
  const text = typed.replace("−", "-");
  const [withPoint, withComma] = [".", ","].map((mark) => numberWith(mark, text));
  const [value, other = value] = [withPoint, withComma].filter(Number.isFinite);
  if (value === undefined) return { fault: "Type a number, like 1234.5 or -2." };
  if (Number(text) !== value) {
    return other === value ? { value, remark: `Read as ${value}` } : { fault: `That can be read in two ways. Type ${value} or ${other}.` };
  }
  // The form itself writes a decimal point, so 1.234 is taken. Some readers would mean 1234 by it.
  return { value, remark: other !== value && HAS_DECIMAL_COMMA ? `Read as a decimal, not as ${other}` : "" };
}

const CLOCK = /(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?$/i;

// NaN for a time such as 14:30 pm.
function secondsOf([, hours, minutes, seconds = 0, half]) {
  if (half) hours = hours > 12 ? NaN : (hours % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  return hours * 3600 + minutes * 60 + Number(seconds);
}

function readTime(text) {
  const clock = text.match(CLOCK);
  const value = clock?.index === 0 ? secondsOf(clock) : NaN;
  return Number.isNaN(value) ? { fault: "Type hours and minutes, like 14:30." } : { value };
}

const DAY = 86400;
const isoText = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
const inWords = (seconds, options, language = "en-GB") => new Date(seconds * 1000).toLocaleString(language, { timeZone: "UTC", ...options });

// Midnight of a day that the calendar has, and otherwise NaN.
function midnight(year, month, day) {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === Number(day) ? date / 1000 : NaN;
}

// The months whose name starts with the word, in English or in the browser's language.
function monthsNamed(word) {
  const namesOf = (month) => ["en", navigator.language].map((language) => inWords(midnight(2000, month, 1), { month: "long", calendar: "gregory" }, language));
  const months = Array.from({ length: 12 }, (_, index) => index + 1);
  return word.length < 3 ? [] : months.filter((month) => namesOf(month).some((name) => name.toLowerCase().startsWith(word)));
}

// Every day that the text can mean. The year must have four digits.
function daysMeant(text) {
  // The Chinese signs for year, month and day are escaped, or every page would embed their glyphs.
  const parts = text.toLowerCase().replace(/(\d)(st|nd|rd|th)\b/, "$1").split(/[-/., \u5e74\u6708\u65e5]+/).filter(Boolean);
  const yearIndex = [0, 2].find((index) => /^[1-9]\d{3}$/.test(parts[index]));
  if (parts.length !== 3 || yearIndex === undefined) return [];
  const [year] = parts.splice(yearIndex, 1);
  const isSmallNumber = (part) => /^\d\d?$/.test(part);
  const days = (yearIndex === 0 ? [parts] : [parts, [...parts].reverse()])
    .filter(([, day]) => isSmallNumber(day))
    .flatMap(([month, day]) => (isSmallNumber(month) ? [month] : monthsNamed(month)).map((number) => midnight(year, number, day)));
  return [...new Set(days.filter(Number.isFinite))].sort((a, b) => a - b);
}

function readDate(text, hasTime) {
  const clock = hasTime && text.match(CLOCK);
  const time = clock ? secondsOf(clock) : 0;
  const days = daysMeant(clock ? text.slice(0, clock.index).replace(/T$/, "") : text);
  if (days.length > 1) {
    const choices = days.map((day) => `${isoText(day).slice(0, 10)} for ${inWords(day, { day: "numeric", month: "long" })}`);
    return { fault: `That can be read in two ways. Type ${choices.join(", or ")}.` };
  }
  if (!days.length || !Number.isInteger(time) || time >= DAY) {
    return { fault: `Type a date as year-month-day, like 2024-01-31${hasTime ? " 14:30" : ""}.` };
  }
  const value = days[0] + time;
  return { value, remark: inWords(value, { dateStyle: "full", timeStyle: hasTime ? "short" : undefined }) };
}

const READERS = {
  category: (code) => ({ value: Number(code) }),
  number: readNumber,
  time: readTime,
  date: (text) => readDate(text, false),
  datetime: (text) => readDate(text, true),
};
