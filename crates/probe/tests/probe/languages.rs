//! Apps in other languages are filled in, sent and judged as English ones are.

use crate::harness::{QUICK, check, errors, report_with};

#[test]
fn a_form_is_filled_by_its_labels_and_sent_by_its_button() {
    for [phone, cancel, send] in
        [["Teléfono", "Cancelar", "Añadir"], ["电话号码", "取消", "添加联系人"], ["ТЕЛЕФОН", "Отмена", "Добавить"]]
    {
        let page = format!(
            "<div><input id=number aria-label={phone} oninput=say(1)> <button onclick='number.value = ``'>{cancel}</button>
            <button onclick='/^\\d+$/.test(number.value) ? null.x : say(2)'>{send}</button></div>"
        );
        let found = errors(&report_with(&page, &QUICK));
        assert!(matches!(&found[..], [only] if only.starts_with("crash") && only.contains("2025550143")), "{found:?}");
    }
}

#[test]
fn a_reset_with_nothing_to_reset_is_fine_in_any_language() {
    let idle = |label: &str| format!("<button onclick='if (window.best) say(`{}`)'>{label}</button>", label.len());
    let known = ["リセット", "Réinitialiser", "SIFIRLA", "إعادة تعيين", "<i class='fa-solid fa-rotate'></i> Nollaa"];
    check(&known.map(idle).join(" "), &[]);
    check(&idle("Återställ"), &[]);
    check(&format!("<script>document.documentElement.lang = 'fi'</script>{}", idle("Nollaa")), &[]);
    check(&idle("点赞"), &["dead_control | click: 点赞"]);
}

#[test]
fn pages_that_are_missing_or_never_load_are_known_by_their_words() {
    check(
        "<nav><a href=#/hilfe>Hilfe</a></nav><h1 id=view>Willkommen</h1>
        <script>onhashchange = () => view.textContent = 'Seite nicht gefunden'</script>",
        &["broken_link | click: Hilfe"],
    );
    check("<p>読み込み中…</p>", &["blank"]);
    check("<h1>Truck loading planner</h1>", &[]);
}
