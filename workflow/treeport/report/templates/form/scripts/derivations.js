// Runs the instructions of report/form/derivations.py. Each operation means what it does in
// cleaning/formulas/ or cleaning/date_parts.py. Here a missing value is null.

const nearest = (value) => Math.sign(value) * Math.round(Math.abs(value));
const divide = (a, b) => (b === 0 ? NaN : a / b);
const ln = (value) => (value > 0 ? Math.log(value) : NaN);

// Exact for a power of the base.
function logarithm(base, value) {
  const ratio = divide(ln(value), ln(base));
  return base ** nearest(ratio) === value ? nearest(ratio) : ratio;
}

const SECONDS = { second: 1, minute: 60, hour: 3600, day: DAY, week: 7 * DAY };
const MONTHS = { month: 1, quarter: 3, year: 12 };
const FIRST_MONDAY = 4 * DAY;
const utc = (part) => (seconds) => new Date(seconds * 1000)[`getUTC${part}`]();
const [yearOf, monthFromZero] = [utc("FullYear"), utc("Month")];
const daysSinceMonday = (seconds) => (utc("Day")(seconds) + 6) % 7;
const dayOfYear = (seconds) => Math.floor((seconds - midnight(yearOf(seconds), 1, 1)) / DAY) + 1;
const asDate = (seconds) => (yearOf(seconds) >= 1 && yearOf(seconds) <= 9999 ? Math.floor(seconds) : NaN);

// The number of the day, week or month that a time falls in, counted from a fixed one.
function periods(unit, seconds) {
  if (unit in SECONDS) return Math.floor((seconds - FIRST_MONDAY) / SECONDS[unit]);
  return Math.floor((yearOf(seconds) * 12 + monthFromZero(seconds)) / MONTHS[unit]);
}

function startOf(unit, seconds) {
  if (unit in SECONDS) return periods(unit, seconds) * SECONDS[unit] + FIRST_MONDAY;
  return midnight(yearOf(seconds), ((periods(unit, seconds) * MONTHS[unit]) % 12) + 1, 1);
}

function difference(unit, start, end) {
  return unit === "week" ? Math.trunc(difference("day", start, end) / 7) : periods(unit, end) - periods(unit, start);
}

function forUnits(name, units, operation) {
  return Object.fromEntries(Object.keys(units).map((unit) => [`${name} ${unit}`, (...values) => operation(unit, ...values)]));
}

// These give null if any argument is null.
const ON_VALUES = {
  ...Object.fromEntries("abs sign floor ceil trunc sqrt exp sin cos tan asin acos atan atan2".split(" ").map((name) => [name, Math[name]])),
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": divide,
  "//": (a, b) => Math.trunc(divide(a, b)),
  mod: (a, b) => a % b,
  power: (base, exponent) => (base === 0 && exponent < 0 ? NaN : base ** exponent),
  negate: (value) => -value,
  round: (value, digits) => (digits < 0 ? nearest(value / 10 ** -digits) * 10 ** -digits : nearest(value * 10 ** digits) / 10 ** digits),
  "round to even": (value) => (Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value)),
  ln,
  log: (...values) => logarithm(...[10, ...values].slice(-2)),
  log10: (value) => logarithm(10, value),
  log2: (value) => logarithm(2, value),
  radians: (value) => value * (Math.PI / 180),
  degrees: (value) => value * (180 / Math.PI),

  "=": (a, b) => a === b,
  "<>": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  not: (truth) => !truth,
  "as number": Number,
  "as truth": Boolean,
  "as text": String,

  "part hour": utc("Hours"),
  "part weekday": daysSinceMonday,
  "part month": monthFromZero,
  "part day of month": utc("Date"),
  "part day of year": dayOfYear,
  year: yearOf,
  quarter: (seconds) => Math.floor(monthFromZero(seconds) / 3) + 1,
  month: (seconds) => monthFromZero(seconds) + 1,
  week: (seconds) => Math.ceil(dayOfYear(seconds + (3 - daysSinceMonday(seconds)) * DAY) / 7), // that of its Thursday
  day: utc("Date"),
  dayofweek: utc("Day"),
  isodow: (seconds) => daysSinceMonday(seconds) + 1,
  dayofyear: dayOfYear,
  hour: utc("Hours"),
  minute: utc("Minutes"),
  second: utc("Seconds"),
  epoch: (seconds) => seconds,
  to_timestamp: asDate,
  make_date: (...parts) => asDate(midnight(...parts.map(Math.trunc))),
  "days between": (end, start) => (end - start) / DAY,
  ...forUnits("add", SECONDS, (unit, seconds, count) => asDate(seconds + nearest(count * SECONDS[unit]))),
  ...forUnits("date_diff", { ...SECONDS, ...MONTHS }, difference),
  ...forUnits("date_trunc", { ...SECONDS, ...MONTHS }, startOf),
};

const anyOf = (...truths) => (truths.includes(true) ? true : truths.includes(null) ? null : false);

const ON_VALUES_OR_NULL = {
  constant: (value) => value,
  "is null": (value) => value === null,
  and: (...truths) => (truths.includes(false) ? false : truths.includes(null) ? null : true),
  or: anyOf,
  in: (value, ...options) => anyOf(...options.map((option) => (value === null || option === null ? null : value === option))),
  // The conditions, their values, and the value if none holds.
  case(...values) {
    const conditions = values.splice(0, values.length >> 1);
    return values.at(conditions.indexOf(true));
  },
  coalesce: (a, b) => a ?? b,
  least: (a, b) => (a === null || (b !== null && b < a) ? b : a),
  greatest: (a, b) => (a === null || (b !== null && b > a) ? b : a),
  "look up": (value, pairs, otherwise = null) => (pairs.find(([key]) => key === value) ?? [value, otherwise])[1],
};

// Fills the row's computed columns in.
function withDerived(instructions, row) {
  const operations = { ...ON_VALUES_OR_NULL, field: (column) => row[column], store: (value, column) => (row[column] = value ?? NaN) };
  const results = [];
  for (const { operation, arguments: earlier, settings } of instructions) {
    const values = [...earlier.map((index) => results[index]), ...settings];
    const result = operation in operations ? operations[operation](...values) : values.includes(null) ? null : ON_VALUES[operation](...values);
    results.push(Number.isNaN(result) ? null : (result ?? null));
  }
  return row;
}
