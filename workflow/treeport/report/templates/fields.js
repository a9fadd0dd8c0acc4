// Reads the form's fields. A browser may drop or rearrange what is typed into a number or a date
// without a word, so the typing is watched, and such a field is marked.

const NUMBER_HELP = "Type the number again, like -1234.5, with no other signs.";
const DATE_HELP = "Type the date again in the order that the field shows, or pick it.";
const IN_WORDS = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });

// Returns a function that says whether characters were dropped, such as the comma of 39,1.
function watchNumber(input) {
  let nDropped = 0;
  const forget = () => (nDropped = 0);
  const count = (sign) => ({ data, inputType }) => {
    if (inputType?.startsWith("insert") && data !== null) nDropped += sign * data.trim().length;
    else if (inputType !== "insertText") forget();
  };
  input.addEventListener("beforeinput", count(1));
  input.addEventListener("input", count(-1));
  input.addEventListener("focus", forget);
  input.addEventListener("select", forget);
  return () => nDropped > 0;
}

// Returns a function that says whether a whole date was typed, and the field shows another.
function watchDate(input) {
  let typed = "";
  const numbersOf = (text) => String(text.match(/\d+/g)?.slice(0, 3).map(Number).sort());
  input.addEventListener("keydown", ({ key }) => {
    if (key.length === 1) typed += key;
    else if (key !== "Tab" && key !== "Shift") typed = "";
  });
  input.addEventListener("focus", () => (typed = ""));
  input.addEventListener("pointerdown", () => (typed = ""));
  return () => /^\d+\D\d+\D\d/.test(typed) && numbersOf(typed) !== numbersOf(input.value);
}

class Field {
  constructor(control) {
    this.control = control;
    this.column = Number(control.dataset.column);
    this.name = control.dataset.name;
    this.isDate = control.type.startsWith("date");
    this.remark = document.getElementById(`${control.id}-remark`);
    this.missingCodes = JSON.parse(control.dataset.missingCodes ?? "[]");
    this.wasMisread = () => false;
    if (control.type === "number") this.wasMisread = watchNumber(control);
    if (this.isDate) this.wasMisread = watchDate(control);
  }

  get value() {
    const { type, value, valueAsNumber } = this.control;
    if (value === "") return NaN;
    return this.isDate || type === "time" ? valueAsNumber / 1000 : Number(value);
  }

  // The value as the end of a sentence that starts with "NAME is".
  get text() {
    const { value, selectedOptions } = this.control;
    if (value === "") return "missing";
    return selectedOptions?.[0].dataset.text ?? selectedOptions?.[0].textContent ?? value.replace("T", " ");
  }

  get fault() {
    if (this.wasMisread() || !this.control.validity.valid) {
      if (this.control.type === "time") return "Complete the time, or clear it.";
      return this.isDate ? DATE_HELP : NUMBER_HELP;
    }
    if (this.missingCodes.includes(this.value)) return "In this column that means a missing value. Clear the field.";
    return "";
  }

  // Marks a fault, and spells a date out, since 05/01 can be read in two ways.
  check() {
    const { fault, value } = this;
    this.control.setAttribute("aria-invalid", Boolean(fault));
    const hasDate = this.isDate && !Number.isNaN(value);
    this.remark.textContent = fault || (hasDate ? IN_WORDS.format(value * 1000) : "");
    return !fault;
  }
}
