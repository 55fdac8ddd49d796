//! Numbers with signs, currencies and marks between their thousands.

const CURRENCIES: &str = "$¢£¤¥฿₡₦₩₪₫€₱₴₹₺₽₿";
const CURRENCY_CODES: [&str; 10] =
    ["USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "US$", "R$", "kr"];

/// The number in `text`, whose `decimal` mark is a point or a comma.
pub(super) fn read(text: &str, decimal: char) -> Option<f64> {
    if let Ok(value) = text.parse()
        && (decimal == '.' || !text.contains('.'))
    {
        return Some(value);
    }
    let start = text.find(|c: char| c.is_ascii_digit() || c == decimal)?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let factor = factor(&text[..start], &text[end..])?;
    let body = text.get(start..end)?;
    let (whole, fraction) = body.split_once(decimal).unwrap_or((body, ""));
    if !fraction.starts_with(|c: char| c.is_ascii_digit()) && whole.len() < body.len() {
        return None;
    }
    let value: f64 = format!("{}.{fraction}", ungrouped(whole)?).parse().ok()?;
    Some(value / factor)
}

/// What the signs before and after the digits say to divide by. Accountants bracket a negative.
fn factor(before: &str, after: &str) -> Option<f64> {
    let (mut signs, mut factor) = (0, 1.0);
    let signs_of = |text: &str| {
        CURRENCY_CODES.iter().fold(text.to_owned(), |text, code| text.replace(code, ""))
    };
    let is_coded = before.contains(char::is_alphabetic) || after.contains(char::is_alphabetic);
    let uncoded = is_coded.then(|| (signs_of(before), signs_of(after)));
    let (before, after) = uncoded.as_ref().map_or((before, after), |(a, b)| (a, b));
    for sign in before.chars().chain(after.chars()) {
        match sign {
            '-' | '−' | '(' => (signs, factor) = (signs + 1, -factor),
            '+' if !after.contains('+') => signs += 1,
            '%' => factor *= 100.0,
            _ if sign == ')' || sign.is_whitespace() || CURRENCIES.contains(sign) => {}
            _ => return None,
        }
    }
    (signs <= 1 && before.contains('(') == after.contains(')')).then_some(factor)
}

/// The digits of a whole number that may be in groups of three, or of two as in India.
fn ungrouped(whole: &str) -> Option<String> {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(whole.into());
    };
    let groups: Vec<&str> = whole.split(mark).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let is_grouped = (",.'’".contains(mark) || mark.is_whitespace())
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| group.len() == 3 || (group.len() == 2 && mark == ','))
        && last.len() == 3;
    let digits = groups.concat();
    (is_grouped && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_people_write_them() {
        for (text, decimal, value) in [
            ("-$1,234.50", '.', -1234.5),
            ("(2.5)", '.', -2.5),
            ("12.5 %", '.', 0.125),
            ("1 234,5 €", ',', 1234.5),
            ("1.234.567", ',', 1_234_567.0),
            ("12,34,567", '.', 1_234_567.0),
            ("1,5E-3", ',', 0.0015),
            ("-5,732.66 EUR", '.', -5732.66),
            ("007", '.', 7.0),
            ("5-", '.', -5.0),
        ] {
            assert_eq!(read(text, decimal), Some(value), "{text}");
        }
    }

    #[test]
    fn codes_and_ranges_are_no_numbers() {
        for text in
            ["A12", "12 kg", "1-5", "65+", "1,23", "0,123", "1.2.3", "10.0.0.1", "--5", ",5"]
        {
            assert_eq!(read(text, '.'), None, "{text}");
        }
    }
}
