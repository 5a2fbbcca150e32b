// The panel of the Screen Warp filter in Shotcut. It has a row for each of the fields.

import QtQuick 2.12
import QtQuick.Controls 2.12
import QtQuick.Layouts 1.12
import Shotcut.Controls 1.0 as Shotcut
import org.shotcut.qml 1.0 as ShotcutTypes

Item {
    id: panel

    readonly property var fields: []
    // While it is set, a control changes to show the filter's value, and not because the user has moved it.
    property bool isReading: true

    signal refreshed()

    function position() {
        return Math.max(producer.position - (filter.in - producer.in), 0);
    }

    function refresh() {
        isReading = true;
        refreshed();
        isReading = false;
    }

    // MLT reads a text as keyframes, so it arrives whole only as the quoted value of one.
    function setText(field, text) {
        const needsQuotes = field.kind === "text" && text !== "" || text.includes("=");
        filter.set(field.name, needsQuotes ? `0="${text}"` : text);
    }

    function text(field) {
        return (filter.get(field.name) || field.initial).replace(/^[0:.]+="?(.*?)"?$/, "$1");
    }

    width: 400
    height: rows.implicitHeight + 16
    Component.onCompleted: {
        if (filter.isNew)
            fields.forEach(field => filter.set(field.name, field.initial));
        refresh();
    }

    Connections {
        function onChanged() { if (!panel.isReading) panel.refresh(); }
        function onPropertyChanged() { if (!panel.isReading) panel.refresh(); }

        target: filter
    }

    Connections {
        function onPositionChanged() { panel.refresh(); }

        target: producer
    }

    ShotcutTypes.File {
        id: picked
    }

    ColumnLayout {
        id: rows

        anchors { left: parent.left; right: parent.right; top: parent.top; margins: 8 }

        Repeater {
            model: panel.fields.length

            ColumnLayout {
                id: row

                readonly property var field: panel.fields[index]

                function setNumber(number) {
                    if (keyframes.checked) {
                        // At exactly its default, a keyframe would give way to the preset's value.
                        filter.set(field.name, number === Number(field.initial) ? number + 1e-5 : number, panel.position());
                    } else {
                        filter.resetProperty(field.name);
                        filter.set(field.name, number);
                    }
                }

                Connections {
                    function onRefreshed() {
                        const field = row.field;
                        if (field.kind === "slider") {
                            const isSet = filter.get(field.name) !== "";
                            slider.value = isSet ? filter.getDouble(field.name, panel.position()) : Number(field.initial);
                            keyframes.checked = field.hasKeyframes && filter.keyframeCount(field.name) > 0;
                        } else if (field.kind === "list") {
                            list.currentIndex = field.choices.indexOf(panel.text(field));
                        } else if (field.kind === "switch") {
                            box.checked = Number(panel.text(field)) >= 0.5;
                        } else if (field.kind === "color") {
                            picker.value = panel.text(field);
                        } else if (!entry.activeFocus) {
                            entry.text = panel.text(field);
                        }
                    }

                    target: panel
                }

                Label {
                    visible: index > 0 && row.field.group !== panel.fields[index - 1].group
                    text: row.field.group
                    font.bold: true
                    Layout.topMargin: 8
                }

                RowLayout {
                    Label {
                        text: row.field.label
                        horizontalAlignment: Text.AlignRight
                        Layout.preferredWidth: 110

                        Shotcut.HoverTip { text: row.field.help }
                    }

                    Shotcut.SliderSpinner {
                        id: slider

                        visible: row.field.kind === "slider"
                        minimumValue: row.field.min || 0
                        maximumValue: row.field.max || 1
                        decimals: row.field.decimals || 0
                        suffix: row.field.unit ? " " + row.field.unit : ""
                        Layout.fillWidth: true
                        onValueChanged: if (!panel.isReading) row.setNumber(Number(value.toFixed(decimals)))
                    }

                    Shotcut.ComboBox {
                        id: list

                        visible: row.field.kind === "list"
                        model: row.field.choices
                        Layout.fillWidth: true
                        onActivated: panel.setText(row.field, currentText)
                    }

                    CheckBox {
                        id: box

                        visible: row.field.kind === "switch"
                        onToggled: filter.set(row.field.name, Number(checked))
                    }

                    Item {
                        visible: box.visible
                        Layout.fillWidth: true
                    }

                    Shotcut.ColorPicker {
                        id: picker

                        visible: row.field.kind === "color"
                        Layout.fillWidth: true
                        onValueChanged: if (!panel.isReading) panel.setText(row.field, value)
                    }

                    TextField {
                        id: entry

                        visible: row.field.kind === "text" || row.field.kind === "file"
                        selectByMouse: true
                        Layout.fillWidth: true
                        onEditingFinished: panel.setText(row.field, text)
                    }

                    Shotcut.Button {
                        visible: row.field.kind === "file"
                        text: "Open…"
                        // The dialog is made only now, so that the panel also loads where Qt has no such module.
                        onClicked: {
                            const dialog = Qt.createQmlObject("import QtQuick.Dialogs 1.2; FileDialog {}", panel);
                            dialog.accepted.connect(() => {
                                picked.url = dialog.fileUrl;
                                panel.setText(row.field, picked.url);
                            });
                            dialog.open();
                        }
                    }

                    Shotcut.UndoButton {
                        onClicked: {
                            filter.resetProperty(row.field.name);
                            filter.set(row.field.name, row.field.initial);
                        }
                    }

                    Shotcut.KeyframesButton {
                        id: keyframes

                        visible: row.field.hasKeyframes === true
                        onToggled: row.setNumber(slider.value)
                    }
                }
            }
        }
    }
}
