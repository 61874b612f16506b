//! The closed lists of words that properties take.

use serde_json::Value;

use crate::Node;
use crate::catalog::{PropertyValue, Shape};

macro_rules! keywords {
    ($($name:ident { $($variant:ident = $word:literal),+ })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
        pub enum $name {
            $(#[serde(rename = $word)] $variant),+
        }

        impl PropertyValue for $name {
            const SHAPE: Shape = Shape::Keyword(&[$($word),+]);

            fn into_json(self, _: &str, _: &mut Node) -> Value {
                match self {
                    $(Self::$variant => $word.into()),+
                }
            }
        }
    )+};
}

keywords! {
    TextVariant { H1 = "h1", H2 = "h2", H3 = "h3", H4 = "h4", H5 = "h5", Caption = "caption", Body = "body" }
    ImageFit { Contain = "contain", Cover = "cover", Fill = "fill", None = "none", ScaleDown = "scaleDown" }
    ImageVariant {
        Icon = "icon", Avatar = "avatar", SmallFeature = "smallFeature", MediumFeature = "mediumFeature",
        LargeFeature = "largeFeature", Header = "header"
    }
    Justify {
        Start = "start", Center = "center", End = "end", SpaceBetween = "spaceBetween", SpaceAround = "spaceAround",
        SpaceEvenly = "spaceEvenly", Stretch = "stretch"
    }
    Align { Start = "start", Center = "center", End = "end", Stretch = "stretch" }
    Axis { Horizontal = "horizontal", Vertical = "vertical" }
    ListStyle { Ordered = "ordered", Unordered = "unordered", None = "none" }
    ButtonVariant { Default = "default", Primary = "primary", Borderless = "borderless" }
    TextFieldVariant { ShortText = "shortText", LongText = "longText", Number = "number", Obscured = "obscured" }
    Selection { MutuallyExclusive = "mutuallyExclusive", MultipleSelection = "multipleSelection" }
    ChoiceStyle { Checkbox = "checkbox", Chips = "chips" }
    IconName {
        AccountCircle = "accountCircle", Add = "add", ArrowBack = "arrowBack", ArrowForward = "arrowForward",
        AttachFile = "attachFile", CalendarToday = "calendarToday", Call = "call", Camera = "camera", Check = "check",
        Close = "close", Delete = "delete", Download = "download", Edit = "edit", Event = "event", Error = "error",
        FastForward = "fastForward", Favorite = "favorite", FavoriteOff = "favoriteOff", Folder = "folder",
        Help = "help", Home = "home", Info = "info", LocationOn = "locationOn", Lock = "lock", LockOpen = "lockOpen",
        Mail = "mail", Menu = "menu", MoreVert = "moreVert", MoreHoriz = "moreHoriz",
        NotificationsOff = "notificationsOff", Notifications = "notifications", Pause = "pause", Payment = "payment",
        Person = "person", Phone = "phone", Photo = "photo", Play = "play", Print = "print", Refresh = "refresh",
        Rewind = "rewind", Search = "search", Send = "send", Settings = "settings", Share = "share",
        ShoppingCart = "shoppingCart", SkipNext = "skipNext", SkipPrevious = "skipPrevious", Star = "star",
        StarHalf = "starHalf", StarOff = "starOff", Stop = "stop", Upload = "upload", Visibility = "visibility",
        VisibilityOff = "visibilityOff", VolumeDown = "volumeDown", VolumeMute = "volumeMute", VolumeOff = "volumeOff",
        VolumeUp = "volumeUp", Warning = "warning"
    }
}
