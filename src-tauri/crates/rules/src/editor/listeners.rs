//! Telling the client that a list has changed. A legacy client is simply notified. A modern one hears only through a
//! subscription, and neither kind listens unless the server says that its lists can change.

use scry_journal::Edit;
use scry_wire::{
    AppliedRule, Id,
    json::{Json, Object},
};

use super::edit_by;
use crate::{
    Step,
    splice::{Splice, is_object, member},
};

pub(super) const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub(super) const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
const MAX_SUBSCRIPTIONS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    Tools,
    Prompts,
    Resources,
}

#[derive(Default)]
pub(super) struct Listeners {
    era: Era,
    subscriptions: Vec<Subscription>,
    /// The lists that the server has, once it has said.
    offered: Option<Vec<List>>,
    /// Those of which Scry, and not the server, has said that they can change.
    promised: Vec<List>,
    /// Changes that the client has yet to hear of, with their rules.
    owed: Vec<(List, Vec<AppliedRule>)>,
}

#[derive(Default, PartialEq)]
enum Era {
    #[default]
    Unknown,
    /// A legacy handshake is under way.
    Opening,
    Legacy,
    Modern,
}

struct Subscription {
    id: Id,
    /// As JSON text.
    written: String,
    lists: Vec<List>,
    is_acknowledged: bool,
    /// The driver sends it again if it breaks off.
    is_repeated: bool,
    is_interrupted: bool,
}

impl List {
    pub const ALL: [Self; 3] = [Self::Tools, Self::Prompts, Self::Resources];

    fn name(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources => "resources",
        }
    }

    /// In a subscription's filter.
    fn key(self) -> String {
        format!("{}ListChanged", self.name())
    }
}

impl Listeners {
    pub fn has_work(&self) -> bool {
        !self.promised.is_empty() || (!self.owed.is_empty() && self.era != Era::Modern)
    }

    /// A client that has yet to ask for anything holds no list, and need not hear of a change.
    pub fn saw_start(&mut self) {
        if self.era == Era::Unknown {
            self.owed.clear();
        }
    }

    pub fn is_modern(&self) -> bool {
        self.era == Era::Modern
    }

    pub fn hears(&self, list: List) -> bool {
        self.subscriptions.iter().any(|it| it.lists.contains(&list))
    }

    /// Learns from a message of the client's. A subscription that is only `recalled` has been acknowledged unseen.
    pub fn learn(
        &mut self,
        method: &str,
        params: &Object,
        id: Option<Json>,
        is_modern: bool,
        recalled: bool,
    ) {
        match (method, id) {
            ("initialize", _) => (self.era, self.owed) = (Era::Opening, Vec::new()),
            ("notifications/initialized", _) => self.era = Era::Legacy,
            ("notifications/cancelled", _) => params.get("requestId").map_or((), |id| self.end(&Id::of(id))),
            ("subscriptions/listen", Some(id)) if self.subscriptions.len() < MAX_SUBSCRIPTIONS => {
                let wanted = params.object("notifications");
                let lists = List::ALL.into_iter().filter(|list| wanted.is_true(&list.key())).collect();
                self.end(&Id::of(id));
                let subscription = Subscription {
                    id: Id::of(id),
                    written: id.text().into(),
                    lists,
                    is_acknowledged: recalled,
                    is_repeated: false,
                    is_interrupted: false,
                };
                self.subscriptions.push(subscription);
                self.era = Era::Modern;
            }
            (_, Some(_)) if is_modern && self.era != Era::Legacy => self.era = Era::Modern,
            ("ping" | "server/discover", _) | (_, None) => {}
            _ if self.era != Era::Modern => self.era = Era::Legacy,
            _ => {}
        }
    }

    pub fn end(&mut self, subscription: &Id) {
        self.subscriptions.retain(|it| it.id != *subscription);
    }

    /// The client has asked for the list anew, so it need not be told.
    pub fn listed(&mut self, list: List) {
        self.owed.retain(|(owed, _)| *owed != list);
    }

    pub fn tell(&mut self, list: List, rules: &[AppliedRule], step: &mut Step) {
        if self.offered.as_ref().is_none_or(|offered| offered.contains(&list)) {
            self.listed(list);
            self.owed.push((list, rules.into()));
            self.pay(step);
        }
    }

    /// Sends what the client is owed, if it can hear by now.
    pub fn pay(&mut self, step: &mut Step) {
        let (era, subscriptions) = (&self.era, &self.subscriptions);
        self.owed.retain(|(list, rules)| {
            let method = format!("notifications/{}/list_changed", list.name());
            let hearing = subscriptions
                .iter()
                .filter(|it| it.is_acknowledged && !it.is_interrupted && it.lists.contains(list));
            let lines: Vec<_> = match era {
                Era::Legacy => vec![scry_wire::handshake::notification(&method, None)],
                _ => hearing.map(|it| it.notification(&method, "")).collect(),
            };
            for line in &lines {
                step.edits.push(Edit { message: Some(line.clone()), ..edit_by(rules.clone()) });
                step.to_client.push(line.clone().into());
            }
            lines.is_empty()
        });
    }

    /// Makes the result of `initialize` or `server/discover` say that `lists` can change.
    pub fn promise(&mut self, splice: &mut Splice, result: &Object, lists: &[List]) {
        let capabilities = result.object("capabilities");
        let offered =
            List::ALL.map(|list| Some((list, capabilities.get(list.name()).filter(|it| is_object(*it))?)));
        self.offered = Some(offered.iter().flatten().map(|(list, _)| *list).collect());
        self.promised.clear();
        for (list, capability) in offered.into_iter().flatten() {
            if lists.contains(&list) && !capability.object().is_true("listChanged") {
                splice.set(capability, "listChanged", "true");
                self.promised.push(list);
            }
        }
    }

    /// Adds `lists` to what the server agrees to send. `false` if the client has had its acknowledgement already.
    pub fn acknowledge(&mut self, splice: &mut Splice, id: &Id, params: Json, lists: &[List]) -> bool {
        let Some(subscription) = self.subscriptions.iter_mut().find(|it| it.id == *id) else { return true };
        subscription.is_interrupted = false;
        if std::mem::replace(&mut subscription.is_acknowledged, true) {
            return false;
        }
        let agreed = params.object().get("notifications").filter(|it| is_object(*it));
        let owed =
            subscription.lists.iter().filter(|list| lists.contains(list) || self.promised.contains(list));
        let missing =
            owed.map(|list| list.key()).filter(|key| !agreed.is_some_and(|it| it.object().is_true(key)));
        let missing: Vec<_> = missing.collect();
        let added: Vec<_> = missing.iter().map(|key| member(key, "true")).collect();
        match agreed {
            _ if added.is_empty() => {}
            Some(agreed) => {
                let refused: Vec<_> =
                    missing.iter().flat_map(|key| crate::splice::members(agreed, key)).collect();
                splice.rewrite(agreed, &refused, &added);
            }
            None => splice.set(params, "notifications", &format!("{{{}}}", added.join(","))),
        }
        true
    }

    pub fn will_repeat(&mut self, id: &Id, will: bool) {
        self.subscriptions.iter_mut().filter(|it| it.id == *id).for_each(|it| it.is_repeated = will);
    }

    pub fn is_interrupted(&self, id: &Id) -> bool {
        self.subscriptions.iter().any(|it| it.id == *id && it.is_interrupted)
    }

    /// A subscription that was working has broken off. `true` if it will be sent again.
    pub fn interrupt(&mut self, id: &Id, rules: &[AppliedRule]) -> bool {
        let repeated =
            self.subscriptions.iter_mut().find(|it| it.id == *id && it.is_repeated && it.is_acknowledged);
        let Some(subscription) = repeated else { return false };
        subscription.is_interrupted = true;
        self.owed.retain(|(list, _)| !subscription.lists.contains(list));
        self.owed.extend(subscription.lists.iter().map(|list| (*list, rules.into())));
        true
    }

    /// The server has ended or refused a subscription. If it was opened on Scry's word, Scry keeps it open, and
    /// this gives the acknowledgement that the client may still lack.
    pub fn take_over(&mut self, id: &Id) -> Option<Option<String>> {
        let subscription = self.subscriptions.iter_mut().find(|it| it.id == *id)?;
        let is_scrys = subscription.lists.iter().all(|list| self.promised.contains(list));
        if subscription.lists.is_empty() || !is_scrys || subscription.is_interrupted {
            self.end(id);
            return None;
        }
        let agreed: Vec<_> = subscription.lists.iter().map(|list| member(&list.key(), "true")).collect();
        let acknowledgement =
            subscription.notification(ACKNOWLEDGED, &format!(r#","notifications":{{{}}}"#, agreed.join(",")));
        Some((!std::mem::replace(&mut subscription.is_acknowledged, true)).then_some(acknowledgement))
    }
}

impl Subscription {
    fn notification(&self, method: &str, more: &str) -> String {
        let meta = member(SUBSCRIPTION_KEY, &self.written);
        format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{{"_meta":{{{meta}}}{more}}}}}"#)
    }
}
