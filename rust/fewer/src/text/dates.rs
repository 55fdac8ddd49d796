//! Dates and times of day, as seconds.

use super::Format;

const DAY: f64 = 86_400.0;
pub(super) const YEAR: f64 = 365.25 * DAY;
/// Years of two digits are births more often than they are decades ahead.
const FIRST_SHORT_YEAR: i64 = 1940;
const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// The seconds since 1970, in UTC if the text names an offset, of a date whose parts are in `order`.
pub(super) fn read(text: &str, order: Format) -> Option<f64> {
    let (date, time) = match text.find(':') {
        Some(colon) => {
            let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (date.strip_suffix(['T', ' '])?, clock(&text[date.len()..])?)
        }
        None => (text, 0.0),
    };
    let is_word = |part: &&str| !part.is_empty() && position(WEEKDAYS, part).is_none();
    let parts: Vec<&str> = date.split(['-', '/', '.', ',', ' ']).filter(is_word).collect();
    let is_named = |month: &str| position(MONTHS, month).is_some();
    let (year, month, day) = match (order, &parts[..]) {
        (Format::YearFirst, &[year, month, day]) => (year, month, day),
        (Format::DayFirst, &[day, month, year]) | (Format::MonthFirst, &[month, day, year]) => {
            (year, month, day)
        }
        (Format::YearFirst, &[year, month]) if year.len() == 4 && month.len() > 1 => {
            (year, month, "1")
        }
        (Format::MonthFirst, &[month, year]) if year.len() == 4 || is_named(month) => {
            (year, month, "1")
        }
        _ => return None,
    };
    let year = match (year.len(), digits(year)?) {
        (4, year @ 1000..) => year,
        // That is a version's number.
        (2, _) if date.contains('.') && parts.iter().any(|part| part.len() < 2) => return None,
        (2, year) => year + if year < FIRST_SHORT_YEAR % 100 { 2000 } else { 1900 },
        _ => return None,
    };
    let month =
        position(MONTHS, month).or_else(|| digits(month)).filter(|m| (1..=12).contains(m))?;
    let day = ["st", "nd", "rd", "th"].iter().find_map(|end| day.strip_suffix(end)).unwrap_or(day);
    let (first, day) = (days(year, month), digits(day)?);
    let length = days(year + month / 12, month % 12 + 1) - first;
    (1..=length).contains(&day).then_some((first + day - 1) as f64 * DAY + time)
}

/// The seconds since midnight, less any offset from UTC.
pub(super) fn clock(text: &str) -> Option<f64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let (time, rest) = (&text[..end], text[end..].trim().to_ascii_lowercase());
    let mark = if time.contains(':') { ':' } else { '.' };
    let (hours, minutes, seconds) = match time.split(mark).collect::<Vec<_>>()[..] {
        [hours, minutes] if mark == ':' => (hours, minutes, "00"),
        [hours, minutes, seconds] => (hours, minutes, seconds),
        _ => return None,
    };
    let minutes = digits(minutes).filter(|&count| count < 60 && minutes.len() == 2)?;
    let is_padded = seconds.find(['.', ',']).unwrap_or(seconds.len()) == 2;
    let seconds =
        seconds.replace(',', ".").parse::<f64>().ok().filter(|&s| s < 61.0 && is_padded)?;
    let hours = digits(hours).filter(|&hours| hours <= 24)?;
    let (hours, zone) = match rest.split_at_checked(2) {
        Some(("am", zone)) => (hours % 12, zone),
        Some(("pm", zone)) => (hours % 12 + 12, zone),
        _ => (hours, &rest[..]),
    };
    Some(((hours * 60 + minutes - offset(zone.trim())?) * 60) as f64 + seconds)
}

/// The minutes by which a zone such as `+05:30` is ahead of UTC.
fn offset(zone: &str) -> Option<i64> {
    let Some(size) = zone.strip_prefix(['+', '-']) else {
        return ["", "z", "utc", "gmt"].contains(&zone).then_some(0);
    };
    let (hours, minutes) = size.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { digits(minutes.trim_start_matches(':'))? };
    Some((digits(hours)? * 60 + minutes) * if zone.starts_with('-') { -1 } else { 1 })
}

fn digits(text: &str) -> Option<i64> {
    let is_plain = text.len() <= 4 && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|_| is_plain)
}

/// The place, from 1, of the name that `word` spells or cuts to three letters or more.
fn position(names: &str, word: &str) -> Option<i64> {
    let fits =
        |name: &str| name.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word));
    let is_word = word.len() >= 3 && word.starts_with(char::is_alphabetic);
    is_word.then(|| names.split(' ').position(fits))?.map(|place| place as i64 + 1)
}

/// The days from 1970 to the first of a month. Years start in March here, so leap days come last.
fn days(year: i64, month: i64) -> i64 {
    let (year, month) = (year - i64::from(month < 3), (month + 9) % 12);
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - 719_468
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moment_in_many_spellings() {
        for (text, order) in [
            ("2024-02-29T18:30:00Z", Format::YearFirst),
            ("2024/02/29 20:00:00.000+01:30", Format::YearFirst),
            ("29.02.24 18:30", Format::DayFirst),
            ("Thu, 29 Feb 2024 18:30:00 GMT", Format::DayFirst),
            ("February 29th, 2024 6:30 PM", Format::MonthFirst),
        ] {
            assert_eq!(read(text, order), Some(1_709_231_400.0), "{text}");
        }
    }

    #[test]
    fn a_day_that_does_not_exist_is_no_date() {
        assert_eq!(read("29/02/2023", Format::DayFirst), None);
        assert_eq!(read("13/01/2023", Format::MonthFirst), None);
    }
}
