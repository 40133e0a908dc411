//! Numbers are read as pages show them, and compared.

use vibeproof_fuzz::fuzz;
use vibeproof_spec::{Comparison, NumberError, Property, Step, Variables, read_number};

#[test]
fn the_one_number_in_a_text_is_read() {
    for (text, number) in [
        ("Total: $1,200.50", 1200.5),
        ("1.200,50 €", 1200.5),
        ("1\u{202f}200,5", 1200.5),
        ("1,200", 1200.0),
        ("₹12,34,567", 1_234_567.0),
        ("12,5 %", 12.5),
        ("0,125", 0.125),
        ("1.250", 1.25),
        ("Balance -$5.", -5.0),
        ("−3 °C", -3.0),
        ("INV-7", 7.0),
        ("No.7", 7.0),
        ("$.5", 0.5),
        ("01:30", 90.0),
    ] {
        assert_eq!(read_number(text), Ok(number), "{text}");
    }
    assert_eq!(read_number("None"), Err(NumberError::Missing));
    for text in ["3 of 10", "1.2.2030", "2030-01-31", "1,2,3"] {
        assert_eq!(read_number(text), Err(NumberError::Several), "{text}");
    }
}

#[test]
fn a_comparison_reads_saved_text_as_a_number() {
    let variables = Variables { saved: [("a".into(), "Owed: -$1,000".into())].into(), ..Variables::default() };
    for (written, number, holds) in [
        ("0.1 + 0.2", 0.3, true),
        ("> 0.3", 0.1 + 0.2, false),
        ("<= 2 + 3 * 4", 15.0, false),
        (">= 10 - 4 / 2", 8.0, true),
        ("!= 5", 5.0, false),
        ("!= 5", 4.0, true),
        ("< 5 - ${saved.a}", 1004.0, true),
    ] {
        let step = format!("expect: {{ that: A, number: \"{written}\" }}").parse().unwrap();
        let Ok(Step::Expect { properties, .. }) = variables.expand(&step) else { panic!() };
        let [Property::Number(comparison)] = &properties[..] else { panic!() };
        assert_eq!(comparison.holds_for(number), Ok(holds), "{written}");
    }
    assert!("1 / 0".parse::<Comparison>().unwrap().holds_for(1.0).is_err());
}

#[test]
fn fuzz_numbers() {
    fuzz("numbers", &["5", ">= ${saved.a} * 2 - -0.5", "< 1.5 / 3", "-$1,200.50", "1:30"], |text| {
        let is_number = read_number(text).is_ok();
        let Ok(comparison) = text.parse::<Comparison>() else { return is_number };
        assert_eq!(comparison.to_string().parse(), Ok(comparison));
        true
    });
}
