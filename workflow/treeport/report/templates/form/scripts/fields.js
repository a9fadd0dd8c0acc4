// A field of the form, as report/form/fields.py describes it.

const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");

const WRITERS = {
  category: (code, levels) => levels[code] ?? "a new value",
  number: (value) => String(Number(value.toPrecision(15))),
  time: (seconds) => [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(twoDigits).join(":").replace(/:00$/, ""),
  date: (seconds) => isoText(seconds).slice(0, 10),
  datetime: isoText,
};

class Field {
  constructor(description) {
    Object.assign(this, description);
    const part = (suffix) => document.getElementById(`field-${this.column}${suffix}`);
    this.control = part("");
    this.remark = part("-remark");
    this.written = part("-printed") ?? this.control;
  }

  // Gives what a reader in typed_values.js does. The value is NaN if the field is empty or has a fault.
  read(typed = this.control.value) {
    const text = typed.normalize("NFKC").trim();
    const reading = { value: NaN, ...(text && READERS[this.type](text)) };
    if (!this.missing_codes.includes(reading.value)) return reading;
    return { value: NaN, fault: "In this column that means a missing value. Clear the field." };
  }

  // A value as the end of a sentence that starts with "NAME is".
  text(value) {
    return Number.isNaN(value) ? "missing" : WRITERS[this.type](value, this.levels);
  }

  isFarOut(value) {
    return value < this.usual?.least || value > this.usual?.most;
  }

  show(value) {
    const { fault, remark } = this.is_computed ? {} : this.read();
    const farOut = this.isFarOut(value) && `Far outside the training values (nearly all are ${this.usual.text}).`;
    this.control.setAttribute("aria-invalid", Boolean(fault));
    this.written.textContent = fault ? this.control.value : this.text(value);
    this.remark.textContent = fault ?? [remark, farOut].filter(Boolean).join(". ");
    this.remark.classList.toggle("far-out", Boolean(farOut));
  }
}
