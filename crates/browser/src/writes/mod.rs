//! Tells a GET that changes data from one that reads, by its address and by the control that caused it.

mod address;
mod words;

use serde::Deserialize;
use url::Url;

use self::address::Address;
use self::words::{List, Phrase};

/// A link with more words than this bears a title, and not a command.
const MAX_LINK_WORDS: usize = 3;

/// What a GET asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requested {
    Page,
    Data,
}

/// The control that was used last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Trigger {
    pub kind: TriggerKind,
    pub label: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TriggerKind {
    Button,
    /// A link, or a row or card that takes clicks. Its label may be the title of what it leads to.
    Link,
    /// A checkbox or a switch.
    Toggle,
    /// A field, a tab, or no control at all.
    #[default]
    Other,
}

/// Whether a GET of this address is likely to change data on the server.
pub fn get_changes_data(url: &Url, requested: Requested, trigger: &Trigger) -> bool {
    let address = Address::new(url);
    let is_page = requested == Requested::Page;
    !address.is_static_file && (address.commands_change(is_page) || trigger.commands_change(&address, is_page))
}

impl Trigger {
    /// Takes the next control in its place. "Yes" only goes on with what the control before it began.
    pub(crate) fn replace_with(&mut self, next: Self) {
        let label = Phrase::new(&next.label);
        let confirms = label.starts_with(List::Confirms) && label.verb() != Some(List::Acts);
        if confirms && Phrase::new(&self.label).verb().is_some() {
            self.kind = TriggerKind::Button;
        } else {
            *self = next;
        }
    }

    fn commands_change(&self, address: &Address, is_page: bool) -> bool {
        let label = Phrase::new(&self.label);
        let is_link = match self.kind {
            TriggerKind::Other => return false,
            TriggerKind::Toggle => return address.gives_record_a_value(),
            kind => kind == TriggerKind::Link,
        };
        if address.repeats_as_action(&label) {
            return true;
        }
        let may_be_title = label.word_count() > 1;
        let is_title = label.word_count() > MAX_LINK_WORDS || (may_be_title && address.is_article());
        if label.holds(List::Topics) || (is_link && is_title) {
            return false;
        }
        match label.verb() {
            None => false,
            // It mostly goes back to the page of the record.
            Some(_) if label.is(List::Dismisses) => address.has_id_in_query() && !(is_link && is_page),
            Some(List::Acts) => !(is_link && may_be_title && address.is_detail_page()),
            // "Pay rent" may be a task in a list.
            Some(_) if may_be_title && address.is_detail_page() => false,
            Some(_) if is_link => {
                (address.has_id() || address.has_arguments()) && (!may_be_title || address.has_verb())
            }
            Some(List::Changes) => address.has_id() || address.has_arguments() || (!is_page && address.has_verb()),
            Some(_) => address.has_id() || (!is_page && address.has_verb()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A case is `[kind label >] page|data address`.
    fn changes_data(case: &str) -> bool {
        let (control, request) = case.split_once(" > ").unwrap_or(("other ", case));
        let ((kind, label), (requested, address)) =
            (control.split_once(' ').unwrap(), request.split_once(' ').unwrap());
        let trigger = Trigger { kind: serde_json::from_value(kind.into()).unwrap(), label: label.into() };
        let url = Url::parse("http://localhost").unwrap().join(address).unwrap();
        get_changes_data(&url, if requested == "page" { Requested::Page } else { Requested::Data }, &trigger)
    }

    #[test]
    fn changes_are_known_by_their_address_or_their_control() {
        let cases = "data /api/items/1/delete
            page /api/order.php?id=7&do=ship
            page /order.php?id=7&do=escalate
            page /index.php?action=deleteUser&user=ada
            page /items?delete=7
            page /shop?add-to-cart=7
            page /items/7?_method=PUT
            page /deleteitem.php?n=7
            page /blog/delete.php?id=7
            page /articles/hello-world/delete
            page /posts/delete/hello-world
            data /api/articles/delete
            data /api/posts/delete-all
            data /api/cart/clear
            page /posts/7/like
            page /messages/7/mark-as-read
            page /eintrag/7/löschen
            page /kayit/SİL/7
            page /订单/7/删除
            page /товар/7/удалить
            page /logout
            data /graphql?query=mutation{a}
            button Delete > data /api/x
            button Delete Buy milk and two eggs > data /api/items/7
            button Eintrag löschen > data /api/e.php?n=7
            button 注文を削除する > data /api/o/7
            button Remove item > page /api/form?id=3
            button Save > page /notes?title=a
            button Like > data /api/like
            button Mark as done > data /t.php?id=7
            button Cancel > data /booking.php?id=7
            link Delete > page /x/7
            link Archive > page /m.php?id=7
            link Escalate > page /t.php?action=escalate&id=7
            toggle Milk > data /todo?id=7&state=1";
        let missed: Vec<_> = cases.lines().map(str::trim).filter(|case| !changes_data(case)).collect();
        assert_eq!(missed, [""; 0]);
    }

    #[test]
    fn reads_go_out() {
        let cases = "data /api/v1/items?page=2&sort=name
            data /api/items/7
            data /api/search?q=delete
            page /search/delete
            data /api/orders?status=cancel
            data /api/items/deleted
            data /api/items?include_deleted=true
            data /api/users/7/can-delete
            data /api/archive
            page /archive/2024
            page /order/7
            page /items/add
            page /items/7/edit
            page /reset-password
            page /index.php?do=view&id=7
            page /hotel-del-mar
            data /src/DeleteButton.tsx
            data /icons/delete.svg
            link How to delete your account > page /blog/how-to-delete-your-account
            link Deleting things > page /articles/deleting-things
            link Delete your account > page /help/delete-account
            link Remove stains from a white shirt > page /read.php?id=7
            link Remove stains > page /tasks/7
            link Pay rent > page /task.php?id=7
            link Blue mug > page /index.php?action=product&id=3
            link Trash > page /trash
            link Add item > page /items/add
            link Cancel > page /item.php?id=7
            button Buy milk > data /api/tasks/7
            button Add > data /api/categories
            button Cancel > data /api/items/7
            button Clear filters > data /api/items?colour=all
            button Archive > data /api/items?state=old
            button Search > page /items?name=delete
            button Load more > data /api/items?after_id=7
            toggle In stock > data /api/items?category_id=3&stock=1";
        let held: Vec<_> = cases.lines().map(str::trim).filter(|case| changes_data(case)).collect();
        assert_eq!(held, [""; 0]);
    }
}
